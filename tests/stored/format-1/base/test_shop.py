import unittest

import shop


class Case(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1, 2]), 3)
