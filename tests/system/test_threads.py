import time

import pytest

from onrecord.system.threads import thread_map


def test_results_keep_their_order_though_later_ones_finish_first():
    def slowly(number):
        time.sleep((5 - number) / 500)
        return number * 2

    assert list(thread_map(slowly, range(5), 5)) == [0, 2, 4, 6, 8]


@pytest.mark.parametrize(("ahead", "read"), [(None, 5), (0, 1), (7, 8)])
def test_only_a_few_items_are_read_ahead(ahead, read):
    items = iter(range(100))
    assert next(thread_map(str, items, 2, ahead=ahead)) == "0"
    assert next(items) == read


def test_an_error_comes_in_its_turn():
    results = thread_map(lambda number: 1 / number, [1, 0, 2], 2)
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)
