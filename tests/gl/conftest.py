import pytest
from support.opengl import Context


@pytest.fixture
def profile(request):
    return request.config.getoption("--profile")


@pytest.fixture
def context(profile):
    """Closing it checks that no GL error was raised and no rule of the strict layer broken."""
    context = Context(profile)
    yield context
    context.close()
