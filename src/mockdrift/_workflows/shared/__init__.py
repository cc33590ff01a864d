"""What all workflows stand on."""
