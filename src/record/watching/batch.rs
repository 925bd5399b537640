//! Reads some program counters of a running core at once.

use super::contexts::{Context, Contexts};
use crate::record::fault::Fault;
use crate::record::remote::Client;
use crate::record::remote::debug_registers::{self, CoreStatus, DWT_PCSR, NO_ADDRESS};

pub(super) struct Batch {
    pub addresses: Vec<u32>,
    /// What the core said just afterwards. It is asked only if it gave [`NO_ADDRESS`].
    pub status: CoreStatus,
    pub context: Option<Context>,
}

/// `None` if the debug port was deaf.
pub(super) fn read(
    client: &mut Client,
    count: usize,
    contexts: Option<&Contexts>,
) -> Result<Option<Batch>, Fault> {
    // In the middle, the context is nearest to all the samples.
    let (middle, of_context) = (count / 2, contexts.map_or(Vec::new(), Contexts::addresses));
    let requests = [
        vec![DWT_PCSR; middle],
        of_context.clone(),
        vec![DWT_PCSR; count - middle],
    ];
    let words = client.words(&requests.concat())?;
    let Some(mut words) = words.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let of_context: Vec<_> = words.drain(middle..middle + of_context.len()).collect();
    let addresses: Vec<_> = words.into_iter().map(u32::from_le_bytes).collect();
    let status = match &addresses {
        // OpenOCD gives zeros for what it could not read.
        it if it.contains(&0) => None,
        it if it.contains(&NO_ADDRESS) => debug_registers::status(client)?,
        _ => Some(CoreStatus::Running),
    };
    Ok(status.map(|status| Batch {
        addresses,
        status,
        context: contexts.and_then(|it| it.parse(&of_context)),
    }))
}
