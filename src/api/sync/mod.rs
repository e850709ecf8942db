//! The methods behind `counterfoil/sync`, and the requests and answers of its exchanges.

mod answer;
pub(super) mod methods;
mod request;
