"""Follow a model to the agents that hold it, and those to their runs and their settings."""

from dataclasses import dataclass, field
from typing import Literal

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import ESCAPES, Outside, Use, Value
from migrate_responses.queries import doubles, unseen
from migrate_responses.rules.switches import members, settings
from migrate_responses.sdk.switches import Library
from migrate_responses.syntax.tree import Node

# What a value is to the model. An "outer" agent hands over to it, but has a model of its own.
Role = Literal["model", "agent", "outer"]
_SETTINGS = ("model_settings", "settings")
_ONLY_LOOK = ("print", "repr", "str", "type", "id", "logging.", "logfire.")
_WRAP_MODELS = ("FallbackModel", "InstrumentedModel", "infer_model")
# These register the project's functions, and their keywords are no model's settings.
_REGISTER = ("tool", "tool_plain", "toolset", "output_validator", "system_prompt", "instructions")
_DELEGATE = ("handoff", "Handoff", "as_tool")


@dataclass
class Runs:
    """All that the project does with some models."""

    context: Context
    library: Library
    calls: dict[Use, str] = field(default_factory=dict)  # the library's, each with its name
    given: list[Options] = field(default_factory=list)  # their keywords, and later assignments
    attributes: list[Use] = field(default_factory=list)  # those that are read
    problems: list[Problem] = field(default_factory=list)
    serves_any_agent: bool = False  # a provider of the project's hands the model out
    joins_any_run: bool = False  # an agent is added to another after that is made
    _seen: set[tuple[Value, Role]] = field(default_factory=set)

    def follow(self, value: Value, role: Role) -> None:
        if (value, role) in self._seen:
            return
        self._seen.add((value, role))
        if role != "outer":
            self._assignments(value)
        for use in unseen.uses_of(self.context, value):
            if use.kind == "attribute":
                self._attribute(use, role)
            elif use.kind in ESCAPES:
                self._escape(use, role)

    def take(self, call: Use, name: str, role: Role = "agent") -> None:
        """Add a call that gives the model settings, and follow what it makes."""
        assert call.call is not None
        given = options.of_arguments(self.context, call.call.arguments)
        if role == "outer":
            given = Options({"run_config": given["run_config"]})
        elif call in self.calls:
            return
        else:
            self.calls[call] = name
        self.given.append(given)
        self._run_configs(given)
        if name in self.library.carriers:
            role = "model" if name in _WRAP_MODELS else "outer" if name in _DELEGATE else role
            for made in self.context.graph.origins(call.call.result):
                if isinstance(made, Outside) and made.use is call:
                    self.follow(made, role)
        elif name.startswith("run") and role != "outer":
            self._last_agents(call)

    def take_owners(self, method: Use) -> None:
        """Add the agents whose method is called here."""
        reads = (v.use for v in self.context.present(method.cell) if isinstance(v, Outside))
        for read in reads:
            for owner in self.context.present(read.cell) if read else ():
                name = members.maker(self.context, self.library, owner)
                if name and isinstance(owner, Outside) and owner.use:
                    self.take(owner.use, name)

    def options(self, *names: str) -> list[Option]:
        """Those that have a value."""
        found = (option for given in self.given for name in names for option in given[name])
        return [option for option in found if self.context.present(option.cell)]

    def reads(self, name: str) -> list[Node]:
        return [read.node for read in self.attributes if read.key == name]

    def settings(self) -> list[Options]:
        cells = (option.cell for option in self.options(*_SETTINGS))
        return [each for cell in cells for each in settings.read(self.context, self.library, cell)]

    def judge(self) -> Steps:
        yield from self.problems
        yield from settings.judge(self.context, self.library, [*self.given, *self.settings()])

    def _assignments(self, value: Value) -> None:
        later = Options()
        for option in settings.assigned(self.context, value):
            later.by_name[option.name].append(option)
        self.given.append(later)

    def _attribute(self, read: Use, role: Role) -> None:
        name, graph = str(read.key), self.context.graph
        if role != "outer":
            self.attributes.append(read)
        for value in graph.results(read):
            if name in _SETTINGS and role != "outer":
                self._assignments(value)
                for option in options.written_into(self.context, value):
                    self.given.append(Options({option.name: [option]}))
            for use in graph.uses(value):
                if use.kind == "call" and use.call and name not in _REGISTER:
                    self.take(use, name, "agent" if role == "model" else role)
                elif use.kind in ESCAPES and name.startswith(("run", "iter", "clone")):
                    self._lose(use, role)

    def _escape(self, use: Use, role: Role) -> None:
        callee = use.given if use.kind == "argument" else None
        if callee and (name := members.called(self.context, self.library, callee)):
            call = members.call_given(use)
            is_held = role != "model" and name in self.library.carriers
            self.take(call, name, "outer" if is_held or role == "outer" else "agent")
            self.joins_any_run |= name in ("append", "extend", "insert")
            if role == "model" and name not in self.library.carriers:
                self.take_owners(call)
        elif use.kind == "stored" and (owners := self._stored_on(use)):
            self.joins_any_run |= role != "model"
            for made, name in owners if role == "model" else ():
                self.take(made, name)
        elif use.kind == "returned" and role == "model" and self._is_from_a_provider(use):
            self.serves_any_agent = True
        elif use.kind != "format" and not doubles.receives(self.context, use):
            self._lose(use, role)

    def _lose(self, use: Use, role: Role) -> None:
        if not all(root.startswith(_ONLY_LOOK) for root in unseen.callee_roots(self.context, use)):
            what = "the model" if role == "model" else "an agent with this model"
            self.problems.append(unseen.escape(self.context, use, "unseen-settings", what))

    def _stored_on(self, stored: Use) -> list[tuple[Use, str]]:
        """The calls that made the objects whose attribute is set, if all are the library's."""
        target, found = stored.node, []
        if not isinstance(target, cst.Attribute):
            return []
        for owner in self.context.present(target.value):
            name = members.maker(self.context, self.library, owner)
            if not name or not isinstance(owner, Outside) or not owner.use:
                return []
            found.append((owner.use, name))
        return found

    def _is_from_a_provider(self, returned: Use) -> bool:
        graph = self.context.graph
        method = graph.function(returned.node)
        bases = graph.lineage(method.owner).outside if method and method.owner else frozenset()
        return any(b.startswith("agents.") and b.endswith(".ModelProvider") for b in bases)

    def _last_agents(self, run: Use) -> None:
        """A run's result gives the agent back."""
        graph = self.context.graph
        for read in (use for result in graph.results(run) for use in graph.uses(result)):
            if read.kind == "attribute" and read.key in ("last_agent", "current_agent"):
                for agent in graph.results(read):
                    self.follow(agent, "agent")

    def _run_configs(self, given: Options) -> None:
        for option in given["run_config"]:
            for value in self.context.present(option.cell):
                use = value.use if isinstance(value, Outside) else None
                if use and use.call and members.maker(self.context, self.library, value):
                    self.given.append(options.of_arguments(self.context, use.call.arguments))
                    self._assignments(value)
                else:
                    self.given.append(
                        settings.of_value(self.context, self.library, value, option.cell)
                    )
