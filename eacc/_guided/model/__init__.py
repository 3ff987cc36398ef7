"""From the rows and the answers to each row's chance of being in each cluster."""
