import shutil

import pytest


@pytest.fixture(scope="session")
def started(built_toy_course, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("started")
    done = cli("start", "shapes", folder, "--course", built_toy_course)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def work(started, tmp_path):
    """A student's folder for the toy exercise, with a space and accents in its name."""
    return shutil.copytree(started, tmp_path / "Zoë's año 1")
