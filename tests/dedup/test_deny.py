import pytest

from shopsift import canonical_key
from shopsift.dedup.urls.deny import changes_state, is_action, is_file

ACTIONS = """/ostukorv /et/ostukorv/ /cart /cart/add?id=1 /cart/123:1 /ru/корзина /checkout/cart/
/my-account/orders /customer/account/login/ /wp-login.php /shop/login /?add-to-cart=5
/p?add_to_wishlist=5 /index.php?route=account/wishlist /index.php?controller=cart&add=1
/index.php?controller=authentication /catalog/?action=ADD2BASKET&id=3 /wishlist/index/add/product/3
/logi-sisse /p/5?action=yith-woocompare-add-product /lisa-korvi/5
/?wc-ajax=add_to_cart /pood/ostukorv /shop/my-account/ /personal/cart/ /auth/
/cart.php?add=5 /lemmikud?lisa=5 /basket?do=remove&id=1 /ostukorv?remove[]=1 /logout"""
PRODUCTS = """/toode/ostukorv /products/golf-cart /cart-wheel-200mm /basket/nike-air /korvid
/toode/kassa /login-sussid /?s=cart /index.php?route=product/product&product_id=4
/tooted?order=price /raamat/account /toode/wishlist /?action=view&id=3"""


@pytest.mark.parametrize("path", ACTIONS.split())
def test_a_customers_action_is_denied(path):
    assert is_action(canonical_key("http://pood.ee" + path))


@pytest.mark.parametrize("path", PRODUCTS.split())
def test_a_product_named_like_an_action_is_not_denied(path):
    assert not is_action(canonical_key("http://pood.ee" + path))


WORDS = """/ostukorv /et/ostukorv/ /cart /ru/корзина /pood/ostukorv /personal/cart/ /auth/ /lemmikud
/kassa /basket /register /ru/vhod /lemmikud?page=2 /lemmikud?aadress=1"""


@pytest.mark.parametrize("path", sorted({*WORDS.split(), *ACTIONS.split()}))
def test_a_word_alone_changes_nothing_in_a_shop(path):
    assert changes_state(canonical_key("http://pood.ee" + path)) == (path not in WORDS.split())


def test_a_file_is_known_by_the_ending_of_its_path():
    assert is_file("http://pood.ee/a/pilt.JPG?v=2")
    assert not is_file("http://pood.ee/raamat/node.js")
    assert not is_file("http://pood.ee/toode?pilt=a.jpg")
