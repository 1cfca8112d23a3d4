"""The systems of Gibson et al. (2016) and Ramakrishna et al. (2018), as published."""
