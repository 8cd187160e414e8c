"""The translation page: its files, and the routes that only it calls. None of them is a public interface."""

from heedful.server.page.routes import router

__all__ = ["router"]
