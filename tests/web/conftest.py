import pytest
from serving import site_in


@pytest.fixture
def site(cli, toy_course):
    """Not prepared, and not started."""
    with site_in(cli, toy_course, toy_course) as site:
        yield site
