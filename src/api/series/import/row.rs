//! The rows of `import`: objects whose fields are the columns, or arrays under a row of headings.

use js_sys::{Array, Reflect};
use wasm_bindgen::prelude::*;

use super::cell::{has_only_blanks, is_array, is_blank, shown};
use super::row_cells::Cells;
use crate::api::binding::argument::{Argument, Read};
use crate::api::series::arguments::text;
use crate::engine::Code;
use crate::engine::limits::COLUMNS_IMPORTED;
use crate::engine::series::{Column, Series, SheetRow};
use crate::platform::error::caused;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = keys)]
    fn own_keys(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["Object", "prototype", "toString"], js_name = call)]
    fn type_tag(object: &JsValue) -> Result<JsValue, JsValue>;
}

pub struct RowReader<'a> {
    series: &'a Series,
    /// The field names of the last object, with their columns. The next object nearly always has
    /// the same names, which saves looking them up.
    fields: Vec<(JsValue, Column)>,
    /// The columns that the first array that is not blank has named.
    headings: Option<Vec<Read<Column>>>,
    /// The prototype of an object literal.
    plain_prototype: Option<js_sys::Object>,
}

impl<'a> RowReader<'a> {
    pub fn new(series: &'a Series) -> Self {
        Self {
            series,
            fields: Vec::new(),
            headings: None,
            plain_prototype: Reflect::get_prototype_of(&js_sys::Object::new()).ok(),
        }
    }

    pub fn read(&mut self, row: JsValue) -> Read<SheetRow> {
        let row = Argument::new("row", row);
        if row.value.is_undefined() {
            Ok(SheetRow::Undefined)
        } else if is_blank(&row.value) {
            Ok(SheetRow::Blank)
        } else if is_array(&row.value) {
            self.read_array(&row)
        } else {
            self.cells_of_object(&row)?.to_row(self.series)
        }
    }

    fn read_array(&mut self, row: &Argument) -> Read<SheetRow> {
        if has_only_blanks(&row.value) {
            return Ok(SheetRow::Blank);
        }
        let values = row.items(COLUMNS_IMPORTED)?.into_iter();
        let values = values.map(|item| item.value);
        let Some(headings) = &self.headings else {
            let headings: Vec<_> = values.map(heading).collect();
            if !headings
                .iter()
                .any(|found| matches!(found, Ok(Column::Text)))
            {
                return Err(row.must_be("the headings of the columns, with \"text\" among them"));
            }
            let unknown = headings.iter().find_map(|found| found.clone().err());
            self.headings = Some(headings);
            return unknown.map_or(Ok(SheetRow::Blank), Err);
        };
        let mut cells = Cells::default();
        // Readers leave empty cells out of an array, and an empty date must not pass for none.
        if headings
            .iter()
            .any(|found| matches!(found, Ok(Column::Date)))
        {
            cells.put(Column::Date, JsValue::NULL)?;
        }
        for (index, value) in values.enumerate() {
            match headings.get(index) {
                Some(Ok(column)) => cells.put(*column, value)?,
                // This heading is unknown, and the row of headings has already been refused for it.
                Some(Err(_)) => {}
                None => cells.put(Column::Nameless, value)?,
            }
        }
        cells.to_row(self.series)
    }

    fn cells_of_object(&mut self, row: &Argument) -> Read<Cells> {
        let is_literal = Reflect::get_prototype_of(&row.value).ok() == self.plain_prototype;
        if !is_literal && !type_tag(&row.value).is_ok_and(|tag| tag == "[object Object]") {
            return Err(row.must_be("an object or an array"));
        }
        let unreadable = |thrown| {
            caused(
                Code::InvalidArgument,
                "The row threw when it was read.",
                thrown,
            )
        };
        let get = |name: &JsValue| Reflect::get(&row.value, name).map_err(unreadable);
        let mut cells = Cells::default();
        for (index, name) in own_keys(&row.value).map_err(unreadable)?.iter().enumerate() {
            let column = match self.fields.get(index) {
                Some((known, column)) if *known == name => *column,
                _ => {
                    let column = heading(name.clone())?;
                    self.fields.truncate(index);
                    self.fields.push((name.clone(), column));
                    column
                }
            };
            cells.put(column, get(&name)?)?;
        }
        if !is_literal {
            // An instance of a class may inherit its fields.
            for (name, column) in Column::NAMES {
                if cells.get(column).is_undefined() {
                    cells.put(column, get(&name.into())?)?;
                }
            }
        }
        Ok(cells)
    }
}

fn heading(name: JsValue) -> Read<Column> {
    let name = shown("A column's heading", name)?;
    match is_blank(&name.value) {
        true => Ok(Column::Nameless),
        false => Column::named(&text(&name)?),
    }
}
