"""What happens in each recording."""

from collections.abc import Callable
from functools import partial

from take import Take
from user import User


def healthy(take: Take) -> None:
    take.open("shop.html")
    user = User(take, seed=1)
    user.pause(0.3)
    user.hover("#customers")
    user.hover("#export")
    user.click("#name", then=0.1)
    user.type("Ada Byron")
    user.hover("#orders", 0.1)
    user.scroll(420)
    user.pause(1)
    user.scroll(-240, notches=4)
    user.pause(0.2)
    user.click("#new", then=0.5)
    user.click("#cancel", then=0.4)
    user.click("#filters", then=0.7)
    user.click("#close", then=0.6)
    user.click("#refresh")
    user.hover("#export")
    user.pause(1.3)


def glitches(take: Take) -> None:
    take.open("shop.html")
    take.tab.run("injectFaults")
    user = User(take, seed=2)
    user.pause(1.2)
    user.move(300, 250, seconds=1.2)
    user.hover("#customers", 1.4)
    user.move(640, 520, seconds=1.4)
    user.pause(1.6)
    user.hover("#name", 1.6)
    user.click("#filters", then=0.03)
    user.move(420, 380, seconds=1.2)
    user.pause(1)


def dropped(take: Take) -> None:
    take.open("shop.html")
    take.drops = [(1.2, 1.5), (2, 2.1), (2.4, 2.43), (4.5, 4.9), (5.3, 5.5), (5.8, 5.86), (7, 7.2)]
    user = User(take, seed=3, pointer=(300, 220))
    user.pause(0.6)
    user.scroll(1200)
    user.move(640, 520, seconds=2.6)
    user.pause(0.7)
    user.scroll(-1100)
    user.move(330, 260, seconds=2.6)
    user.move(560, 110, seconds=1)
    user.pause(0.6)


def steps(take: Take) -> None:
    take.open("shop.html")
    user = User(take, seed=4, pace=0.85)
    user.pause(0.3)
    user.hover("#refresh", 0.8)
    user.click("#more")
    user.click("#archive", then=0.4)
    user.click("#name", then=0.1)
    user.type("Grace")
    user.click("#coupon", then=0.1)
    user.type("SPRO\bING25")
    user.pause(0.2)
    user.click("#apply", then=0.4)
    user.click("#express")
    user.hover("#help", 0.8)
    user.click("#export", then=1.2)
    user.drag("#wrap", onto="#extras")
    user.pause(0.3)
    user.hover("#orders")
    user.scroll(300)
    user.pause(1)
    user.click("#save", then=0.9)


def phone(take: Take) -> None:
    take.open("phone.html", 412, 860)
    user = User(take, seed=5, pointer=None)
    user.pause(0.9)
    user.click("#notifications", then=1.3)
    user.click("#updates", then=1.2)
    user.click("#test", then=1.8)
    user.click("#back", then=1.3)
    user.click("#sync", then=1.5)


def terminal(take: Take) -> None:
    take.open("terminal.html")
    user = User(take, seed=6, pointer=None)
    user.pause(0.8)
    commands = {"git status": 1, "npm test -- --verbose": 2.2, "cat src/cart.js": 1.3}
    for command, seconds in commands.items():
        user.type(command + "\n")
        user.pause(seconds)


def checkout(
    take: Take, *, size: tuple[int, int], delay: float, pace: float, seed: int, fixed: bool
) -> None:
    load_seconds = 0.5 if fixed else 2
    take.open("shop.html", *size)
    take.tab.run("configure", {"loadSeconds": load_seconds, "fixed": fixed})
    user = User(take, seed, pace, pointer=(200 + 40 * seed, 900 - 60 * seed))
    user.pause(delay)
    user.hover(["#customers", "#export", "#orders"][seed % 3])
    user.click("#refresh", then=0.1)
    take.wait(load_seconds + 0.4)
    user.click("#coupon", then=0.2)
    user.type("SPRING25")
    user.click("#apply", then=0.8)
    user.click("#place", then=0.1)
    take.wait(2.5)


FLOWS: dict[str, Callable[[Take], None]] = {
    **{flow.__name__: flow for flow in (healthy, glitches, dropped, steps, phone, terminal)},
    "before": partial(checkout, size=(1100, 700), delay=0.5, pace=1, seed=7, fixed=False),
    "again": partial(checkout, size=(1200, 740), delay=1.4, pace=1.3, seed=8, fixed=False),
    "after": partial(checkout, size=(1024, 680), delay=2, pace=0.85, seed=9, fixed=True),
}
