"""A word in an address defers its page, and what may act on a cart is never requested."""

from tests.support import IN_TURN, Reply, crawl, links, names, product, shopsift, verdict


def test_a_category_with_the_name_of_a_customers_page_is_crawled_last(serve):
    site = serve(
        {
            "/": links("/lemmikud?liik=koer", "/kassa", "/kruvid"),
            "/kruvid": links("/p/kruvi"),
            "/kassa": links("/kassa?page=2"),
            "/kassa?page=2": links("/p/kassaaparaat"),
            "/lemmikud": links("/p/kassiliiv", "/lemmikud?lisa=1"),
            "/lemmikud?liik=koer": links("/p/rihm"),
        }
        | {f"/p/{name}": product(name) for name in ("kassaaparaat", "kassiliiv", "kruvi", "rihm")}
    )
    crawl(site.url, *IN_TURN)
    assert names() == ["kassaaparaat", "kassiliiv", "kruvi", "rihm"]
    assert verdict(site)["complete"]
    assert site.paths.index("/kruvid") < site.paths.index("/kassa")
    assert verdict(site)["action_urls"] == [f"{site.url}/lemmikud?lisa=1"]


def test_a_real_cart_is_only_looked_at(serve):
    actions = ["/ostukorv?id=1&kogus=1", "/ostukorv/lisa/1", "/wishlist?toode=1", "/checkout"]
    site = serve(
        {
            "/": links("/p/kann", "/account", *actions),
            "/p/kann": product("Kann"),
            "/ostukorv": links("/p/kann", "/ostukorv?tyhjenda=1"),
            "/account": Reply(401),
        }
    )
    crawl(site.url)
    asked = {path for path in site.paths if "sitemap" not in path}
    assert asked == {"/robots.txt", "/", "/p/kann", "/account", "/ostukorv", "/wishlist"}
    assert verdict(site)["complete"]
    assert verdict(site)["skipped"] == {"cart and account": 6}
    explained = shopsift("url", "--explain", site.url + actions[0]).stdout
    assert "skipped: cart and account" in explained
