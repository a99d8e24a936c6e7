"""`tslint export`: a TorchScript archive from a live model, with no edit to its source."""
