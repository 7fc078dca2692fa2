"""The changes of a run. Most runs of a hook have none, and load no code that writes."""

from collections.abc import Sequence

from migrate_responses.engine.context import Context
from migrate_responses.outcome import Outcome
from migrate_responses.plan import soundness
from migrate_responses.plan.units import Unit
from migrate_responses.rewrite.edits import Edit


def render(context: Context, units: list[Unit], extra: Sequence[Edit] = ()) -> Outcome:
    """The changes of the units that are ready, and `extra` edits that belong to none."""
    if not extra and not any(unit.is_ready for unit in units):
        soundness.check_unwritten(context, units, ())
        return Outcome()
    from migrate_responses.plan import rendering

    return rendering.render(context, units, extra)
