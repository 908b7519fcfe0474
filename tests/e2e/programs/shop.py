"""Python that runs through C, and ends as its argument says: `fault`, `deep` or `wait`."""
import os
import signal
import sys
import threading
import time


def finish():
    if sys.argv[1] == "wait":
        os.write(1, b"ready\n")
        time.sleep(600)  # @wait
    os.kill(os.getpid(), signal.SIGSEGV)  # @finish


class Till:
    def __init__(self):
        descend(700 if sys.argv[1] == "deep" else 0)  # @Till.__init__


def descend(depth):
    return descend(depth - 1) if depth else finish()  # @descend


def größe(item):
    return Till()  # @größe


def 価格(items):
    yield sorted(items, key=größe)  # @価格


def idle(ready):
    time.sleep(ready.set() or 600)  # @idle


ready = threading.Event()
threading.Thread(target=idle, args=[ready], daemon=True).start()
ready.wait()
time.sleep(0.1)
list(価格([3, 1]))  # @<module>
