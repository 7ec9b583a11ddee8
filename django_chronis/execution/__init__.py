"""Where and how a claimed run happens: in a thread, on the event loop, in a child process or at an adapter."""
