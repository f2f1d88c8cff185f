"""Choosing the network interface on which a rank lets the others reach it."""

from __future__ import annotations

import ipaddress
import os
import socket

import psutil
import torch.distributed as dist

_GLOO_INTERFACE = "GLOO_SOCKET_IFNAME"


def choose_interface(store: dist.Store, rank: int, count: int) -> None:
    """Have Gloo use the interface that leads to the other machines, unless the user names one.

    Left alone it offers the address of the host's name, which on Debian and Ubuntu is a loopback
    address. There the first machine also finds itself by loopback, and so has to ask the others.
    """
    own = _own_address_towards(os.environ["MASTER_ADDR"])
    store.set(f"address/{rank}", own)
    if os.environ.get(_GLOO_INTERFACE):
        return
    if _is_loopback(own):
        stored = store.multi_get([f"address/{one}" for one in range(count)])
        elsewhere = [one.decode() for one in stored if not _is_loopback(one.decode())]
        if elsewhere:
            own = _own_address_towards(elsewhere[0])
    for name, addresses in psutil.net_if_addrs().items():
        if any(one.address.partition("%")[0] == own for one in addresses):
            os.environ[_GLOO_INTERFACE] = name


def _own_address_towards(host: str) -> str:
    """Connecting a UDP socket only looks up the route, and sends nothing."""
    failure = OSError()
    for family, kind, _, _, address in socket.getaddrinfo(host, 1, type=socket.SOCK_DGRAM):
        try:
            with socket.socket(family, kind) as probe:
                probe.connect(address)
                return probe.getsockname()[0].partition("%")[0]
        except OSError as error:  # The host may have another address, to which there is a route.
            failure = error
    raise failure


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback
