"""Pickling, copying, signal handlers and the GIL."""

import copy
import pickle
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import shoal

WORKER = """
import pickle, sys, numpy, shoal
device, a = pickle.load(sys.stdin.buffer), numpy.ones(4, "f4")
shoal.map("a[i] *= 2;", a=a, device=device)
pickle.dump((a.sum(), device), sys.stdout.buffer)
"""


def test_a_device_names_the_same_one_in_another_process():
    device = shoal.devices()[-1]
    assert copy.copy(device) is copy.deepcopy(device) is device
    reply = subprocess.check_output([sys.executable, "-c", WORKER], input=pickle.dumps(device))
    assert pickle.loads(reply) == (8, device)


def test_a_device_that_is_not_there_is_not_replaced_by_another():
    device = shoal.device()
    name = device.name.encode()
    with pytest.raises(shoal.NoDeviceError, match="\\?\\?"):
        pickle.loads(pickle.dumps(device).replace(name, b"?" * len(name)))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_has_memory_of_its_own(duplicate):
    buffer = shoal.Buffer(np.arange(6, dtype="i4"))
    other = duplicate(buffer[2:])
    buffer.fill(9)
    assert other.read().tolist() == [2, 3, 4, 5]

    texture = shoal.Texture(np.ones((2, 3), "f4"), dimensions=1, layered=True)
    other = duplicate(texture)
    texture.write(np.zeros((2, 3), "f4"))
    assert (other.read() == 1).all()

    kernel = shoal.Kernel.build("a: array<f32>", "a[i] = 1;")
    assert duplicate(kernel) is kernel
    with pytest.raises(TypeError, match="Sequence"):
        duplicate(shoal.Sequence())


def test_what_lives_in_the_library_says_what_to_send_instead():
    kernel = shoal.Kernel.build("a: array<f32>", "a[i] = 1;")
    texture = shoal.Texture.zeros((1, 1))
    for thing, cure in ((shoal.Buffer.zeros(1), "read"), (texture, "read"), (kernel, "save")):
        with pytest.raises(TypeError, match=cure):
            pickle.dumps(thing)
    assert pickle.loads(pickle.dumps(shoal.host_array(2))).tolist() == [0, 0]


def test_a_signal_handler_cannot_deadlock_on_the_running_sequence():
    sequence = shoal.Sequence()
    kernel = shoal.Kernel.build("never: array<u32>", "never[i] = 0;")
    sequence.add(kernel, never=shoal.Pipe("never"), threads=1)
    sequence.repeat(until="never")
    finished = threading.Event()

    def signal_soon():
        if not finished.wait(0.2):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, lambda *_: sequence.read("never"))
    threading.Thread(target=signal_soon).start()
    try:
        with pytest.raises(shoal.UsageError, match="signal handler"):
            sequence.run()
    finally:
        finished.set()
        signal.signal(signal.SIGUSR1, before)
    shoal.finish()


def test_dropping_a_buffer_lets_other_threads_run():
    # With so long an interval, the other thread gets the GIL only when this one gives it up.
    # A drop gives it up only for a moment, so a busy machine needs many tries.
    buffers = [shoal.Buffer.zeros(1) for _ in range(30_000)]
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        thread.start()
        go.set()
        while buffers and not ran:
            start = time.monotonic()
            while time.monotonic() - start < 0.001:
                pass
            buffers.pop()
        assert ran
    finally:
        sys.setswitchinterval(interval)
        thread.join()
