"""Which models a text goes through. A library loads them, a router finds them, and a guide leads each text to them."""

from heedful.translation.routing.route import Route

__all__ = ["Route"]
