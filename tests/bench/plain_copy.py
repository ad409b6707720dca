"""Copies files through a socket with no protocol, as the yardstick of `fetch`."""

import os
import socket
import ssl
import time
from pathlib import Path

from process import BenchError, run

CHUNK_BYTES = 1 << 20


def tcp_pair() -> tuple[socket.socket, socket.socket]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        receiver = socket.create_connection(listener.getsockname())
        return listener.accept()[0], receiver


def tls_contexts(directory: Path) -> tuple[ssl.SSLContext, ssl.SSLContext]:
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=copy -keyout key -out cert"
    run(command.split(), directory)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.minimum_version = ssl.TLSVersion.TLSv1_3
    server.load_cert_chain(directory / "cert", directory / "key")
    return server, ssl.create_default_context(cafile=directory / "cert")


def send(files: list[Path], sender: socket.socket) -> None:
    for path in files:
        with path.open("rb") as file:
            if isinstance(sender, ssl.SSLSocket):
                while chunk := file.read(CHUNK_BYTES):
                    sender.sendall(chunk)
            else:
                sender.sendfile(file)


def plain_copy_seconds(files: list[Path], directory: Path, over_tls: bool) -> float:
    """From one process to another, which writes a file in the directory."""
    contexts = tls_contexts(directory) if over_tls else None
    sender, receiver = tcp_pair() if over_tls else socket.socketpair()
    start = time.perf_counter()
    child = os.fork()
    if not child:
        try:
            send(files, contexts[0].wrap_socket(sender, server_side=True) if contexts else sender)
        finally:
            os._exit(0)
    sender.close()
    if contexts:
        receiver = contexts[1].wrap_socket(receiver, server_hostname="copy")
    buffer = memoryview(bytearray(CHUNK_BYTES))
    with receiver, (directory / "copy").open("wb", buffering=CHUNK_BYTES) as copy:
        while size := receiver.recv_into(buffer):
            copy.write(buffer[:size])
    seconds = time.perf_counter() - start
    os.waitpid(child, 0)
    if (directory / "copy").stat().st_size != sum(path.stat().st_size for path in files):
        raise BenchError("the plain copy is not whole")
    return seconds
