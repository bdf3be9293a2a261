"""Run `streamlit` with these arguments, printing every address that the process looks up or connects to,
and every log that it frees."""

import sys

from streamlit.web.cli import main

from sikt.logs import Log


def watch(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        print("CONTACTED", args[1][0], flush=True)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print("CONTACTED", args[0], flush=True)


Log.__del__ = lambda log: print("FREED", log.frame["source"].iloc[0], flush=True)
sys.addaudithook(watch)
main()
