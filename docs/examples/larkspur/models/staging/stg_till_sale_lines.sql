select
    upload.basket_id as transaction_id,
    line.position as line_number,
    upload.store_id,
    upload.card_id as customer_id,
    upload.sold_at,
    upload.uploaded_at as received_at,
    line.sku,
    line.quantity,
    line.price,
    line.discount,
    line.promotion_id
from {{ source('raw', 'till_uploads') }} upload
cross join jsonb_to_recordset(upload.lines)
    as line (position int, sku text, quantity int, price int, discount int, promotion_id int)
-- A till that misses the acknowledgement sends its basket again.
where not exists (
    select
    from {{ source('raw', 'till_uploads') }} earlier
    where earlier.basket_id = upload.basket_id
      and (earlier.uploaded_at, earlier.upload_id) < (upload.uploaded_at, upload.upload_id)
)
