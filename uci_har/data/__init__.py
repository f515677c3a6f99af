"""Every source of data, as one Dataset."""
