"""The methods of the topic paper and the resource paper, as the preset `paper` trains them."""
