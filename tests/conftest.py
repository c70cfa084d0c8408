import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--profile", default="gl45", help="the GL profile for tests/gl")
