"""How a function runs: in a thread, on the event loop, in a child process, or on a task queue."""
