"""`fork_client.py SOCKET *args` stands in for `python *args`, which the fork server runs.

It starts once for each command, so it imports only what is built in.
"""

import _signal
import _socket
import marshal
import os
import sys

first = sys.argv[2 + (sys.argv[2] == "-P")]
if first.startswith("-") and first != "-m":  # Only a new interpreter can obey other options.
    os.execv(sys.executable, [sys.executable, *sys.argv[2:]])

streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server = _socket.socket(_socket.AF_UNIX)
server.connect(sys.argv[1])
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((sys.argv[2:], os.getcwd(), dict(os.environ))))  # noqa: PTH109
# Asked to end, it has the command killed first, so that nothing holds the pipes afterwards.
_signal.signal(_signal.SIGTERM, lambda *_: server.shutdown(_socket.SHUT_WR))
code = int(server.recv(16))
if code < 0:  # A signal ended the command, so the same one ends its stand-in.
    if -code != _signal.SIGKILL:
        _signal.signal(-code, _signal.SIG_DFL)
    _signal.raise_signal(-code)
os._exit(code)
