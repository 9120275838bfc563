use super::{Answer, Host};
use crate::bindings::variables;

impl variables::Host for Host {
    async fn get(&mut self, name: String) -> Answer<Option<String>> {
        Ok(self.scope.permit(|granted| granted.variable(&name)))
    }
}
