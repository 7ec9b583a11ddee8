"""The places in a worker where claimed runs happen: the jobs, each adapter, and a stream of events."""
