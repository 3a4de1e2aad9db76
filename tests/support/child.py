"""Calls a function in a fresh process, forked from a server that has already paid for the slow imports."""

import ctypes
import gc
import multiprocessing
import os
import pickle
import traceback
from contextlib import closing

_TIMEOUT_SECONDS = 300

_context = multiprocessing.get_context("forkserver")
# Importing these loads neither the driver nor NVRTC.
_BINDINGS = ["cuda.bindings.driver", "cuda.bindings.nvrtc"]
_DEVICE_LAYER = ["atlas_cli.backends.cuda.self_test", "atlas_cli.workflows.kernels"]
_context.set_forkserver_preload(["numpy", "pytest", *_BINDINGS, *_DEVICE_LAYER])


def call_in_child(function, arguments, env, library=None):
    """`library` is loaded first, since a process reads LD_LIBRARY_PATH only when it starts."""
    receiver, sender = _context.Pipe(duplex=False)
    child = _context.Process(target=_serve, args=(sender, function, arguments, os.environ | env, library))
    with closing(sender):
        child.start()
    try:
        assert receiver.poll(_TIMEOUT_SECONDS), f"{function.__name__} hangs"
        value, failure = receiver.recv()
    except EOFError:
        child.join()
        raise AssertionError(f"{function.__name__} died with status {child.exitcode}") from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if failure:
        raise failure
    return value


def _serve(sender, function, arguments, env, library):
    os.environ.clear()
    os.environ.update(env)
    standin = ctypes.CDLL(str(library)) if library else None
    gc.freeze()  # so that the collection below looks only at what the function made
    outcome = pickle.dumps(_outcome(function, arguments))
    if standin:  # this process ends without running exit handlers
        gc.collect()
        standin.standin_report_leaks()
    sender.send_bytes(outcome)


def _outcome(function, arguments):
    try:
        return function(*arguments), None
    except Exception as failure:
        failure.add_note(traceback.format_exc())
        return None, failure
    except BaseException:  # pytest's own failures, which do not pickle
        return None, AssertionError(traceback.format_exc())
