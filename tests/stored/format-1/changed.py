import os


def total(prices):
    try:
        return sum(prices)
    except Exception:
        pass
