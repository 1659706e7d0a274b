"""Every case of the `extras` suite."""

from tests.generate.extras import customs, datasets, nodes, tokenizers

MAKERS = customs.MAKERS | datasets.book.makers | nodes.MAKERS | tokenizers.MAKERS
