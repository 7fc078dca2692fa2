import gc

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--update-snapshots",
        action="store_true",
        help="rewrite the expected/ sections of the cases whose migration is otherwise right",
    )
    parser.addoption(
        "--needs",
        action="store_true",
        help="run the slow tests and those that install packages, in place of the others",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "needs: installs packages or is slow; runs under --needs")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    wanted = config.getoption("--needs")
    items[:] = [item for item in items if bool(item.get_closest_marker("needs")) == wanted]


def pytest_collection_finish() -> None:
    gc.freeze()  # the modules and tests stay, so no collection need visit them
