"""The experiments that come with tensornli, as data."""
