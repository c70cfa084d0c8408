"""A host's own file system."""

import threading

from .api import MB, NULL, ffi, lib, source, struct, text


class Host:
    """File callbacks that keep a log."""

    def __init__(self, files, lists=True, status=MB.OK, failing="png"):
        self.log, self.threads, self.lent = [], set(), None
        names = [ffi.new("char[]", name.encode()) for name in files]

        def read(_, path, data, size):
            self.threads.add(threading.get_ident())
            body = files.get(text(path))
            if body is None or status != MB.OK and text(path).endswith(failing):
                return MB.ERROR_NOT_FOUND if body is None else status
            self.log.append(text(path))
            self.lent = ffi.from_buffer(body.encode() if isinstance(body, str) else body)
            data[0], size[0] = self.lent, len(self.lent)
            return MB.OK

        functions = {
            "read": read,
            "release": lambda *_: self.log.append("release"),
            "close": lambda _: self.log.append("close"),
        }
        if lists:
            functions["list"] = lambda _, n: names[n] if n < len(names) else NULL
        types = dict(ffi.typeof("MeshbufFileCallbacks").fields)
        callbacks = {name: ffi.callback(types[name].type, it) for name, it in functions.items()}
        self.callbacks = struct("MeshbufFileCallbacks", **callbacks)
        self.handle = source(lib.meshbufOpenCallbacks, self.callbacks)

    def __del__(self):
        ffi.release(self.handle)
