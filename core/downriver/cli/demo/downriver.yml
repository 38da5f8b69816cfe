sources:
  warehouse:
    url: ${SHOP_URL}
    namespace: postgres://warehouse:5432
monitors:
  - source: warehouse
    match: shop.public.orders
    time_column: created_at
    schedule: "*/15 * * * *"
contracts: [orders.odcs.yaml]
channels:
  checkout-hook: {type: webhook, url: "${HOOK_URL}", secret: "${HOOK_SECRET}"}
teams:
  checkout:
    owners: [team-checkout]
    channels: [checkout-hook]
alerts:
  fallback: [checkout-hook]
  group_wait: 2s
