## `make demo`: with no targets, the workflow generates a mock survey and analyses that.
out: demo
