use samovar_sandbox::{Emitted, Next, Pushed, Transform};

use super::copy::{Halt, StepCopy, idle};
use super::inbox::Taker;

pub async fn drive(copy: &mut StepCopy, taker: &Taker) -> Result<(), Halt> {
    let node = copy.node.clone();
    let mut transform =
        Transform::start(&node.plugin, &node.setup_for(copy.number), &node.plan, node.meter.scope.clone())
            .await?;
    copy.begin().await?;
    let mut in_hand = None;
    loop {
        match transform.pull().await? {
            Next::Rows(Emitted { port, batch, continues }) => {
                copy.emit(port, batch, in_hand.as_ref(), continues).await?
            }
            Next::Rejects(rejects) => copy.reject(rejects, in_hand.as_ref()).await?,
            Next::Wants(inputs) => {
                drop(in_hand);
                let (port, input) = copy.take(taker, &inputs).await?;
                let pushed = input.as_ref().map(|input| Pushed {
                    rows: input.parcel.rows,
                    columns: node.inputs[port]
                        .reads
                        .iter()
                        .map(|&read| &*input.parcel.columns[read])
                        .collect(),
                    first: input.first,
                    offsets: input.offsets.as_deref(),
                });
                transform.push(port, pushed).await?;
                in_hand = input.filter(|_| port == 0 && node.plan.continues_rows());
            }
            Next::Idle(milliseconds) => idle(milliseconds).await,
            Next::End => return Ok(()),
        }
    }
}
