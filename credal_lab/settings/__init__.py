"""Controls, declared as constants, and how their values are found."""
