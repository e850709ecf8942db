// Made-up ledgers in the shapes that invoicing programs export, with fewer columns. Each has the
// options that read it, and its documents as "text date void customer amounts".

export const exported = {
  Zoho: {
    csv: `Invoice Date,Invoice ID,Invoice Number,Invoice Status,Customer Name,Total,Notes,Item Name,Item Total
2026-01-05,900000000000000011,INV-000001,Closed,Acme,30.00,"Thank you.
Pay in 30 days.",Desk,20.00
2026-01-05,900000000000000011,INV-000001,Closed,Acme,30.00,"Thank you.
Pay in 30 days.",Lamp,10.00
2026-01-06,900000000000000012,INV-000002,Void,Roth,5.00,,Mat,5.00
2026-01-07,900000000000000013,INV-000003,Draft,Roth,6.00,,Mat,6.00
`,
    format: "INV-{n:6}",
    layout: "byLineItem",
    headings: [
      "Invoice Number",
      "Invoice Date",
      "Invoice Status",
      "Customer Name",
      "Item Name",
      "Item Total",
    ],
    expected: [
      "INV-000001 2026-01-05 stands Acme 20.00+10.00",
      "INV-000002 2026-01-06 void Roth 5.00",
      "INV-000003 2026-01-07 stands Roth 6.00",
    ],
  },
  FreshBooks: {
    csv: `Client Name,Invoice #,Date Issued,Invoice Status,Date Paid,Item Name,Quantity,Line Total,Currency
Acme,0000001,01/15/2026,overdue,,Advice,1.00000000,90.00,USD
Acme,0000001,01/15/2026,overdue,,Advice,1.00000000,90.00,USD
Roth,0000002,02/03/2026,auto-paid,02/04/2026,Desk,1.00000000,20.00,USD
`,
    format: "{n:7}",
    layout: "byLineItem",
    expected: ["0000001 2026-01-15 stands Acme 90.00+90.00", "0000002 2026-02-03 stands Roth 20.00"],
  },
  "Invoice Ninja": {
    csv: `"Invoice Ninja v4.5.50 - March 9, 2026 4:10 pm",,,,,,
,,,,,,
INVOICES,,,,,,
Client,Invoice Number,Amount,Status,Invoice Date,Item Product,Item Cost
Acme,0001,"$1,030.00",Partial,05/Jan/2026,Desk,1020
Acme,0001,"$1,030.00",Partial,05/Jan/2026,Lamp,10
Roth,0002,$5.00,Past Due,06/Jan/2026,Mat,5
`,
    format: "{n:4}",
    layout: "byLineItem",
    headings: ["Invoice Number", "Invoice Date", "Status", "Client", "Item Product", "Item Cost"],
    expected: ["0001 2026-01-05 stands Acme 1020+10", "0002 2026-01-06 stands Roth 5"],
  },
  Invoice2go: {
    csv: `DocumentDate,DocumentNumber,Name,DocumentStatus,Items,TotalAmount
2026-01-06,2,Roth,fully_paid,"description,qty,applied_taxes;Mat,1,""rate,tax_id;8,a""",5.4
2026-01-05,1,Acme,unsent,"description,qty,applied_taxes;Desk,1,;Lamp,1,",30
`,
    format: "{n}",
    headings: ["DocumentNumber", "DocumentDate", "DocumentStatus", "Name", "TotalAmount"],
    expected: ["1 2026-01-05 stands Acme 30", "2 2026-01-06 stands Roth 5.4"],
  },
  Invoicely: {
    csv: `"Date","Due","Details","Client","Status","Total"
"Jan 05 2026","Feb 04 2026","INV-1","Acme","Due","2,400.00"
`,
    format: "INV-{n}",
    headings: ["Details", "Date", "Status", "Client", "Total"],
    expected: ["INV-1 2026-01-05 stands Acme 2,400.00"],
  },
  Akaunting: {
    sheets: [
      [
        ["invoice_number", "order_number", "status", "invoiced_at", "amount", "contact_name"],
        ["INV-00002", null, "cancelled", new Date("2026-01-06"), 5, "Roth"],
        ["INV-00001", null, "partial", new Date("2026-01-05"), 30, "Acme"],
      ],
      [
        ["invoice_number", "item_name", "total"],
        ["INV-00001", "Desk", 30],
      ],
    ],
    format: "INV-{n:5}",
    headings: ["invoice_number", "invoiced_at", "status", "contact_name", "amount"],
    expected: ["INV-00001 2026-01-05 stands Acme 30", "INV-00002 2026-01-06 void Roth 5"],
  },
  // Wave lists the books' entries, so only those of income are line items.
  Wave: {
    csv: `Transaction Date,Transaction Line Description,Amount (One column), ,Customer,Invoice Number,Account Type
2026-01-05,Acme - 1 - Desk,20.00,,Acme,1,Income
2026-01-05,Acme - 1 - Lamp,10.00,,Acme,1,Income
2026-01-05,Acme - 1,30.00,,Acme,1,System Receivable Invoice
2026-01-20,Invoice Payment,-30.00,,Acme,1,System Receivable Invoice
2026-01-20,Invoice Payment,30.00,,,,Cash and Bank
`,
    format: "{n}",
    layout: "byIncome",
    expected: ["1 2026-01-05 stands Acme 20.00+10.00"],
  },
};

export const byIncome = {
  headings: ["Invoice Number", "Transaction Date", "Customer", "Amount (One column)", "Account Type"],
  toRow: ([text, date, customer, amount, type]) =>
    type === "Income" ? { text, date, data: { customer, lines: [{ amount }] } } : null,
};
