import pytest
from hypothesis import HealthCheck, settings

from reservoir_universality.companion.cli import main
from small_book import write_book

settings.register_profile(
    "seeded", derandomize=True, max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(root := write_book(tmp_path / "my bøøk {1}"))
    return root


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        status, printed = main(arguments), capsys.readouterr()
        assert "Traceback" not in printed.err
        return status, printed.out + printed.err

    return call
