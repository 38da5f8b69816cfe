filter orders [recent]:
  where: created_at > TIMESTAMPTZ '${NOW}' - interval '1 day'

checks for orders:
  - freshness(created_at):
      warn: when > 1h
      fail: when > 6h
  - duplicate_count(id) = 0
  - values in (customer_id) must exist in customers (id)

checks for orders [recent]:
  - row_count > 100
  - avg(amount) between 20 and 80
