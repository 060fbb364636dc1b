import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks.common import DATA
from loadprint.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent")
    return DATA


@pytest.fixture
def cli():
    """Run a command in this process, and check its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
