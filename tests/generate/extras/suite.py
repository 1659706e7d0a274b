"""Every case of the `extras` suite."""

from tests.generate.extras import datasets, nodes, tokenizers

MAKERS = datasets.book.makers | nodes.MAKERS | tokenizers.MAKERS
