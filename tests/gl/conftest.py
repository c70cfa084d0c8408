import pytest
from support.api import create, ffi, lib, text
from support.opengl import Context, gl


@pytest.fixture
def profile(request):
    return request.config.getoption("--profile")


@pytest.fixture
def context(profile):
    """Closing it checks that no GL error was raised and no rule of the strict layer broken."""
    context = Context(profile)
    yield context
    context.close()


@pytest.fixture
def draws(context):
    """The number of copies in each draw call that the context's models make."""
    found, kept, inner = [], [], context.loader

    def loader(name):
        address, plain = inner(name), text(name).removesuffix("ARB").removesuffix("EXT")
        if not plain.startswith("glDraw"):
            return address
        signature = f"void(*)({gl.functions[plain][1]})"

        def counted(*arguments):
            found.append(arguments[-1] if "Instanced" in plain else 1)
            ffi.cast(signature, address)(*arguments)

        kept.append(ffi.callback(signature, counted))
        return kept[-1]

    lib.meshbufFreeGl(context.handle)
    context.kept = kept, ffi.callback("MeshbufGetProcAddress", loader)
    context.handle = create("MeshbufGl", lib.meshbufCreateGl, context.kept[1], ffi.NULL)
    return found
