"""Debian's own debuginfod, started here and asked on the loopback interface."""
import contextlib
import shutil
import socket
import subprocess
import time
import urllib.request

# Whatever proxy the machine has, these requests stay on it.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def has_scanned(url):
    try:
        metrics = DIRECT.open(f"{url}/metrics", timeout=5).read().decode()
    except OSError:
        return False
    return all(line in metrics for line in ('thread_work_total{role="traverse"} 1',
                                            'thread_work_pending{role="scan"} 0',
                                            'thread_busy{role="scan"} 0'))


@contextlib.contextmanager
def serving(folder):
    """Yields the URL of a server that has the debug files in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        url, port = url_of(spare), spare.getsockname()[1]
    command = [shutil.which("debuginfod"), "-F", "-d", ":memory:", "-p", str(port), folder.name]
    # With no environment it has no upstream servers.
    with subprocess.Popen(command, cwd=folder.parent, env={"HOME": str(folder.parent)},
                          stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while not has_scanned(url):
                assert process.poll() is None and time.monotonic() < deadline, "no debuginfod"
                time.sleep(0.05)
            yield url
        finally:
            process.kill()
