"""Read and edit the objects that tests build: mocks, namespaces and small classes."""
