import pytest


@pytest.fixture(autouse=True)
def examples_stand_alone(request):
    """A docstring's example gets none of its module's names, because a reader who pastes it has none."""
    if isinstance(request.node, pytest.DoctestItem):
        request.node.dtest.globs.clear()
        request.node.dtest.globs["__name__"] = "__main__"
