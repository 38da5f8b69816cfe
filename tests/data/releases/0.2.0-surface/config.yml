- object
- .contracts:
  - array
  - default []
  - '[]':
    - object
    - .files: [string, any text, required]
      .source: [default null, string, any text, 'null']
      .server: [default null, string, any text, 'null']
      .schema: [default null, string, any text, 'null']
      .schedule: [string, any text, default "0 * * * *"]
      .variables: &id001
      - object
      - default {}
      - .*: [string, any text]
  .slas:
  - array
  - default []
  - '[]':
    - object
    - .name: [string, any text, required]
      .table: [string, any text, required]
      .source: [default null, string, any text, 'null']
      .namespace: [default null, string, any text, 'null']
      .schedule: [string, any text, default "0 * * * *"]
      .checks:
      - array
      - required
      - '[]':
          with type freshness:
          - object
          - .type: [string, = freshness, required]
            .max_age_hours: [number, string, any text, required]
            .column: [default null, string, any text, 'null']
          with type null_percentage:
          - object
          - .type: [string, = null_percentage, required]
            .column: [string, any text, required]
            .max_null_pct: [number, string, any text, required]
          with type ready_by:
          - object
          - .type: [string, = ready_by, required]
            .time: [string, any text, format time, required]
            .timezone: [string, any text, default "UTC"]
            .after: [string, any text, format time, 'default "00:00:00"']
            .days: [string, any text, default "*"]
          with type row_count:
          - object
          - .type: [string, = row_count, required]
            .min_rows: [default null, integer, 'null']
            .max_rows: [default null, integer, 'null']
          with type sql:
          - object
          - .type: [string, = sql, required]
            .name: [string, any text, required]
            .query: [string, any text, required]
      .alert_channels: &id002
      - array
      - default []
      - '[]': [string, any text]
  .reconciliations:
  - array
  - default []
  - '[]':
    - object
    - .name: [string, any text, required]
      .table: [string, any text, required]
      .source: [default null, string, any text, 'null']
      .where: [default null, string, any text, 'null']
      .origin:
      - object
      - required
      - .source: [string, any text, required]
        .table: [string, any text, required]
        .where: [default null, string, any text, 'null']
        .columns: *id001
      .key: &id005
      - array
      - required
      - '[]': [string, any text]
      .columns: *id002
      .tolerance: [default "0", number, string, any text]
      .time_column: [default null, string, any text, 'null']
      .ignore_newer_than: [default null, string, any text, format duration, 'null']
      .schedule: [string, any text, default "0 3 * * *"]
      .alert_channels: *id002
  .sources:
  - object
  - default {}
  - .*:
    - object
    - .url: [string, any text, format password, required]
      .options: [object]
      .namespace: [default null, string, any text, 'null']
      .schedule: [string, any text, default "0 * * * *"]
      .scan_after_writes: [boolean, default true]
      .timeout: [string, any text, format duration, default "PT5M"]
      .max_concurrent_scans: [integer, default 2]
      .exclude_columns: *id002
      .store_values: [boolean, default true]
      .teams: *id002
      .lineage:
      - boolean
      - object
      - .views: [boolean, default true]
        .history: [boolean, default true]
        .schedule: [default null, string, any text, 'null']
        .backfill: [string, any text, format duration, default "P7D"]
  .monitors:
  - array
  - default []
  - '[]':
    - object
    - .source: [default null, string, any text, 'null']
      .match: [string, any text, required]
      .time_column: [default null, string, any text, 'null']
      .schedule: [string, any text, default "0 * * * *"]
      .timezone: [string, any text, default "UTC"]
      .holidays: [default null, string, any text, 'null']
      .local_times: [boolean, default false]
      .period: [string, = day, = hour, default "day"]
      .backfill: [string, any text, format duration, default "P70D"]
      .window: [string, any text, format duration, default "P2D"]
      .settle: [default null, string, any text, format duration, 'null']
      .sample_above: [integer, default 10000000]
      .where: [default null, string, any text, 'null']
      .segment_by:
      - default null
      - array
      - 'null'
      - '[]': &id004
        - array
        - '[]': [string, any text]
      .metrics: *id001
      .exclude_columns: *id002
      .store_values: [boolean, default true]
  .detection:
  - array
  - default []
  - '[]':
    - object
    - .match: &id003
      - array
      - default ["*"]
      - '[]': [string, any text]
      .metrics: *id003
      .columns: &id008
      - default null
      - array
      - 'null'
      - '[]': [string, any text]
      .enabled: [default null, boolean, 'null']
      .method: [default null, string, = auto, = zscore, = mad, = consensus, 'null']
      .sensitivity: [default null, string, = low, = medium, = high, 'null']
      .threshold: [default null, number, 'null']
      .window: [default null, string, any text, format duration, 'null']
      .min_change: [default null, number, 'null']
      .holidays: [default null, string, any text, 'null']
      .exclude:
      - array
      - default []
      - '[]':
        - object
        - .from: [string, any text, format date, required]
          .to: [string, any text, format date, required]
  .holidays: [default null, string, any text, 'null']
  .url: [default null, string, any text, 'null']
  .aliases: &id006
  - object
  - .*: *id004
  .partitions:
  - array
  - default []
  - '[]':
    - object
    - .match: [string, any text, required]
      .name: [string, any text, required]
      .namespace: [default null, string, any text, 'null']
  .environments:
  - object
  - .*:
    - object
    - .datasets: *id002
      .namespaces: *id002
      .jobs: *id002
      .job_namespaces: *id002
      .dbt_targets: *id002
      .alerts: [default null, boolean, 'null']
  .consumers:
  - array
  - default []
  - '[]':
    - object
    - .name: [string, any text, required]
      .namespace: [string, any text, default "downriver"]
      .type: [string, any text, default "dashboard"]
      .url: [default null, string, any text, 'null']
      .tier: [default null, string, any text, 'null']
      .owners: *id002
      .reads:
      - array
      - required
      - '[]':
        - string
        - any text
        - object
        - .namespace: [string, any text, required]
          .name: [string, any text, required]
  .bi_tools:
  - object
  - .*:
    - object
    - .type: [string, any text, required]
      .url: [string, any text, required]
      .public_url: [default null, string, any text, 'null']
      .username: [default null, string, any text, 'null']
      .password: [string, any text, format password, required]
      .provider: [string, any text, default "db"]
      .schedule: [string, any text, default "0 * * * *"]
      .drafts: [boolean, default true]
      .databases:
      - object
      - .*:
        - string
        - any text
        - object
        - .namespace: [string, any text, required]
          .database: [default null, string, any text, 'null']
          .schema: [string, any text, default "public"]
  .channels:
  - object
  - .*:
      with type email:
      - object
      - .type: [string, = email, required]
        .host: [string, any text, required]
        .port: [default null, integer, 'null']
        .security: [string, = starttls, = tls, = none, default "starttls"]
        .ca_file: [default null, string, any text, 'null']
        .username: [default null, string, any text, 'null']
        .password: [default null, string, any text, format password, 'null']
        .oauth:
        - default null
        - object
        - 'null'
        - .token_url: [string, any text, required]
          .client_id: [string, any text, required]
          .client_secret: [string, any text, format password, required]
          .scope: [default null, string, any text, 'null']
          .refresh_token: [default null, string, any text, format password, 'null']
        .from: [string, any text, required]
        .to: *id005
      with type pagerduty:
      - object
      - .type: [string, = pagerduty, required]
        .routing_key: [string, any text, format password, required]
        .url: [string, any text, format password, default "**********"]
        .webhook_secret: [default null, string, any text, format password, 'null']
        .api_key: [default null, string, any text, format password, 'null']
        .api_url: [string, any text, 'default "https://api.pagerduty.com"']
      with type slack:
      - object
      - .type: [string, = slack, required]
        .url: [default null, string, any text, format password, 'null']
        .app:
        - default null
        - object
        - 'null'
        - .bot_token: [string, any text, format password, required]
          .signing_secret: [default null, string, any text, format password, 'null']
          .app_token: [default null, string, any text, format password, 'null']
          .api_url: [string, any text, 'default "https://slack.com/api/"']
        .channel: [default null, string, any text, 'null']
      with type teams:
      - object
      - .type: [string, = teams, required]
        .url: [string, any text, format password, required]
      with type webhook:
      - object
      - .type: [string, = webhook, required]
        .url: [string, any text, format password, required]
        .secret: [default null, string, any text, format password, 'null']
        .previous_secret: [default null, string, any text, format password, 'null']
  .teams:
  - object
  - .*:
    - object
    - .remind_every: [default null, string, any text, format duration, 'null']
      .escalation: &id007
      - default null
      - array
      - 'null'
      - '[]':
        - object
        - .after: [string, any text, format duration, required]
          .channels: *id005
      .owners: *id002
      .datasets: *id002
      .channels: *id002
  .owners: *id006
  .alerts:
  - object
  - .remind_every: [default null, string, any text, format duration, 'null']
    .escalation: *id007
    .fallback: *id002
    .fallback_after: [string, any text, format duration, default "PT2M"]
    .group_wait: [string, any text, format duration, default "PT30S"]
    .rules:
    - array
    - default []
    - '[]':
      - object
      - .remind_every: [default null, string, any text, format duration, 'null']
        .escalation: *id007
        .name: [default null, string, any text, 'null']
        .match:
        - object
        - .severity: &id009
          - array
          - default []
          - '[]': [string, = critical, = high, = medium, = low]
          .team: *id002
          .kind: &id010
          - array
          - default []
          - '[]': [string, = freshness, = volume, = schema_change, = distribution, = check_failed, = run_failed,
              = run_missed, = run_slow, = sla_breached, = sla_at_risk, = source_error, = downtime, = code_change]
          .dataset: *id002
          .job: *id002
          .namespace: *id002
          .tag: *id002
        .role:
        - array
        - default ["cause"]
        - '[]': [string, = cause, = affected]
        .channels: *id008
        .continue: [boolean, default false]
    .maintenance:
    - array
    - default []
    - '[]':
      - object
      - .name: [string, any text, required]
        .schedule: [string, any text, required]
        .duration: [string, any text, format duration, required]
        .timezone: [string, any text, default "UTC"]
        .match:
        - object
        - .severity: *id009
          .team: *id002
          .kind: *id010
          .dataset: *id002
          .job: *id002
          .namespace: *id002
          .tag: *id002
          .channel: *id002
  .kafka:
  - default null
  - object
  - 'null'
  - .bootstrap_servers: *id005
    .topics: *id005
    .group_id: [string, any text, default "downriver"]
    .properties:
    - object
    - .*: [string, any text]
  .retention:
  - object
  - .events: [default null, string, any text, format duration, 'null']
    .runs: [default null, string, any text, format duration, 'null']
    .runs_per_job: [integer, default 20]
    .metric_detail: [default null, string, any text, format duration, 'null']
    .metrics: [default null, string, any text, format duration, 'null']
    .scans: [default null, string, any text, format duration, 'null']
    .incidents: [default null, string, any text, format duration, 'null']
    .audit: [default null, string, any text, format duration, 'null']
    .schedule: [string, any text, default "0 3 * * *"]
  .heartbeat:
  - default null
  - object
  - 'null'
  - .url: [string, any text, format password, required]
    .every: [string, any text, format duration, default "PT1M"]
    .max_delay: [string, any text, format duration, default "PT15M"]
  .sign_in:
  - default null
  - object
  - 'null'
  - .oidc:
    - default null
    - object
    - 'null'
    - .issuer: [string, any text, required]
      .client_id: [string, any text, required]
      .client_secret: [default null, string, any text, format password, 'null']
      .scopes:
      - array
      - default ["openid", "profile", "email"]
      - '[]': [string, any text]
      .groups_claim: [string, any text, default "groups"]
      .trust_email: [boolean, default false]
      .label: [string, any text, default "single sign-on"]
    .proxy:
    - default null
    - object
    - 'null'
    - .addresses: *id002
      .secret: [default null, string, any text, format password, 'null']
      .secret_header: [string, any text, default "X-Proxy-Secret"]
      .user_header: [string, any text, required]
      .email_header: [default null, string, any text, 'null']
      .name_header: [default null, string, any text, 'null']
      .groups_header: [default null, string, any text, 'null']
      .groups_separator: [string, any text, 'default ","']
      .drops_underscore_headers: [boolean, default false]
    .groups: &id011
    - object
    - .*:
      - object
      - .role: [string, = viewer, = member, = admin, default "member"]
        .teams: *id002
    .emails: *id011
    .default_role: [default null, string, = viewer, = member, = admin, 'null']
    .fallback_teams: *id002
    .session_lifetime: [string, any text, format duration, default "PT12H"]
    .inactive_after: [string, any text, format duration, default "P30D"]
