select
    id as refund_id,
    receipt as transaction_id,
    position as line_number,
    amount,
    reason,
    refunded_at
from {{ source('raw', 'refunds') }}
