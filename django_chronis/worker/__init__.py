"""A worker: how it polls, fires, claims and finishes, and the threads that do so."""
